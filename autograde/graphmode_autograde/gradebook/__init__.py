"""The database: students, deadlines and scores."""
