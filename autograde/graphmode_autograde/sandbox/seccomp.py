"""A system call filter for what Landlock leaves open: sockets, processes and file attributes."""

import ctypes
import errno
import os
import platform
import struct
import sys

# The number of each call on x86-64 and on 64-bit Arm, where None means that it has no such call.
_REFUSED = {
    "socket": (41, 198), "connect": (42, 203), "bind": (49, 200),
    "fork": (57, None), "vfork": (58, None), "execve": (59, 221), "execveat": (322, 281),
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "tkill": (200, 130), "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "pidfd_send_signal": (424, 424), "pidfd_open": (434, 434), "pidfd_getfd": (438, 438),
    "setpriority": (141, 140), "sched_setparam": (142, 118), "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274), "ioprio_set": (251, 30),
    "unshare": (272, 97), "setns": (308, 268), "io_uring_setup": (425, 425),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "removexattrat": (466, 466), "file_setattr": (469, 469), "truncate": (76, 45),
    "fallocate": (285, 47), "memfd_create": (319, 279),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "msgget": (68, 186),
    "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187), "semget": (64, 190),
    "semop": (65, 193), "semctl": (66, 191), "mq_open": (240, 180), "mq_unlink": (241, 181),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "perf_event_open": (298, 241),
}  # fmt: skip
# These take a process id first, and are allowed for this process only.
_ONLY_SELF = {
    "kill": (62, 129), "tgkill": (234, 131), "prlimit64": (302, 261),
    "sched_setaffinity": (203, 122),
}  # fmt: skip
# The kernel signals a descriptor's "owner", which may be any process, and a lease on a file holds
# up everyone who opens it. So these commands, the second argument of each call, are refused.
_REFUSED_COMMANDS = {
    (72, 25): {"F_SETOWN": 8, "F_SETSIG": 10, "F_SETOWN_EX": 15, "F_SETLEASE": 1024},  # fcntl
    (16, 29): {"FIOSETOWN": 0x8901, "SIOCSPGRP": 0x8902},  # ioctl
}
_CLONE, _CLONE3, _SOCKETPAIR = (56, 220), (435, 435), (53, 199)
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_CLONE_THREAD, _SOCK_STREAM, _X32_CALLS = 0x10000, 1, 0x40000000
_GET_SECCOMP, _SET_SECCOMP, _FILTER_MODE = 21, 22, 2

Instruction = tuple[int, int, int, int]
_ALLOW: Instruction = (_RETURN, 0, 0, 0x7FFF0000)
_REFUSE: Instruction = (_RETURN, 0, 0, 0x50000 | errno.EPERM)
_UNKNOWN: Instruction = (_RETURN, 0, 0, 0x50000 | errno.ENOSYS)


def available() -> bool:
    if sys.platform != "linux" or platform.machine() not in _ARCHITECTURES:
        return False
    return ctypes.CDLL(None).prctl(_GET_SECCOMP, 0, 0, 0, 0) >= 0


def restrict() -> None:
    """Install the filter for this thread and those it starts. It cannot be taken off."""
    program = _program()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    if ctypes.CDLL(None, use_errno=True).prctl(_SET_SECCOMP, _FILTER_MODE, header, 0, 0):
        raise OSError(ctypes.get_errno(), f"seccomp: {os.strerror(ctypes.get_errno())}")


def _program() -> list[Instruction]:
    column, architecture = _ARCHITECTURES[platform.machine()]
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), _REFUSE,
        (_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), _REFUSE,
    ]  # fmt: skip

    def on(numbers: tuple[int | None, int | None], *body: Instruction) -> None:
        if (number := numbers[column]) is not None:
            program.extend([(_IF_EQUAL, 0, len(body), number), *body])

    first, second = (_LOAD, 0, 0, _FIRST_ARGUMENT), (_LOAD, 0, 0, _SECOND_ARGUMENT)
    for numbers in _REFUSED.values():
        on(numbers, _REFUSE)
    for numbers in _ONLY_SELF.values():
        on(numbers, first, (_IF_EQUAL, 1, 0, 0), (_IF_EQUAL, 0, 1, os.getpid()), _ALLOW, _REFUSE)
    for numbers, commands in _REFUSED_COMMANDS.items():
        tests = [line for code in commands.values() for line in ((_IF_EQUAL, 0, 1, code), _REFUSE)]
        on(numbers, second, *tests, _ALLOW)
    on(_CLONE, first, (_IF_ANY_BIT, 0, 1, _CLONE_THREAD), _ALLOW, _REFUSE)
    # A filter cannot read clone3's flags. Told that it does not exist, libc falls back on clone.
    on(_CLONE3, _UNKNOWN)
    # asyncio needs a connected pair. A datagram pair could also send to any named socket.
    on(_SOCKETPAIR, second, (_AND, 0, 0, 0xF), (_IF_EQUAL, 0, 1, _SOCK_STREAM), _ALLOW, _REFUSE)
    return [*program, _ALLOW]
