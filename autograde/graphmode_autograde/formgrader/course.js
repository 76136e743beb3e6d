// Runs after Formgrader's own scripts, and before they draw their tables.
(function () {
    "use strict";
    const api = base_url.replace(/\/formgrader$/, "") + "/formgrader/api";

    // Formgrader passes sentences that hold a student's id where HTML is expected.
    const modal = createModal;
    createModal = (id, title, body, footer) =>
        modal(id, title, typeof body === "string" ? $("<p/>").text(body) : body, footer);

    // It also says nothing when a mark could not be saved, or a table could not be read.
    $(document).ajaxError((event, reply, request) => {
        if (request.type === "POST" && reply.status !== 409) return;
        if (request.type === "GET" && reply.status === 0) return;
        const why = reply.status === 409 ? reply.responseText : "See the server's log.";
        $(".modal").modal("hide");
        createModal("refusal", request.type === "PUT" ? "Not saved" : "Error", why);
    });

    const button = (icon, title, action) =>
        $("<a href='#'/>").attr("title", title).click(action)
            .append($("<span aria-hidden='true'/>").addClass("glyphicon glyphicon-" + icon));

    function showStanding(view, standing) {
        view.$(".score, .avg-score").text(standing.score).append(
            standing.details.map((line) => $("<div class='small text-muted'/>").text(line)));
        // These are nbgrader's own sums, which know no penalty and no change of points.
        $("body").addClass("graphmode-scores");
        $("th").filter((_, th) => /(Code|Written|Task) Score/.test(th.textContent)).hide();
    }

    function offerRelease(view) {
        view.$(".assign a").attr("title", "Write a preview. Nothing is released.");
        if (view.model.get("status") !== "released") return;
        view.$(".release a").attr("title", "Withdraw");
        view.$(".release").prepend(button("refresh", "Release again", () => view.release()), " ");
    }

    const views = ["AssignmentUI", "NotebookUI", "SubmissionUI", "SubmittedNotebookUI",
        "StudentUI", "StudentSubmissionUI", "StudentSubmittedNotebookUI"];
    for (const view of views.map((name) => window[name]).filter(Boolean)) {
        const render = view.prototype.render;
        view.prototype.render = function () {
            render.call(this);
            if (this.model.get("standing")) showStanding(this, this.model.get("standing"));
            if (this.model.get("lesson")) offerRelease(this);
        };
    }

    if (window.SubmissionUI) {
        const gradeAll = $("<button class='btn btn-primary'>Grade all</button>").click(() => {
            gradeAll.prop("disabled", true).text("Please wait...");
            $.post(`${api}/assignment/${assignment_id}/grade`).done((reply) => {
                const {success, log} = JSON.parse(reply);
                const [id, title] = success ? ["success", "Success"] : ["error", "Error"];
                createLogModal(id + "-modal", title, "Grading what is new or changed:", log)
                    .on("hidden.bs.modal", () => location.reload());
            }).always(() => gradeAll.prop("disabled", false).text("Grade all"));
        });
        $("#accordion").after($("<p/>").append(gradeAll));
    }

    $("<style/>").appendTo("head").text(`
        .graphmode-scores td:is([class*=code-score], [class*=written-score], [class*=task-score]) {
            display: none;
        }
        td .text-muted { max-width: 32em; margin: auto; }
        .modal pre { white-space: pre-wrap; word-break: normal; }`);
})();
