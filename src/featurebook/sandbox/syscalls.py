"""Builds the seccomp allowlist for student code, which denies `socket` and sending signals."""

import errno
import os
import socket
import termios
from typing import Any

ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate fsync fdatasync sendfile umask fadvise64
    mmap mremap munmap mprotect madvise brk membarrier
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom shutdown getsockname
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack pause
    alarm setitimer getitimer restart_syscall
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getrlimit
    getrandom uname sysinfo fork vfork execve wait4 waitid exit exit_group
"""
# Landlock does not cover the first group, and the second would leave the process group by which
# a run is killed. They report success, so that `shutil.copy` and `subprocess` still work.
IGNORED = "chmod fchmod fchmodat utimensat listxattr llistxattr  setsid setpgid"
REFUSED = {errno.EACCES: "socket", errno.ESRCH: "kill tkill tgkill"}

CLONE_PARENT_OR_NAMESPACE = 0x7E028000
F_SETOWN, F_DUPFD_CLOEXEC = 8, 1030


def create_seccomp_filter() -> Any:
    """Return a filter that allows only the listed system calls, ready to load."""
    import pyseccomp as seccomp

    argument = seccomp.Arg
    # ENOSYS makes the C library fall back from a newer system call to an older equivalent.
    seccomp_filter = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    actions = {seccomp.ALLOW: ALLOWED, seccomp.ERRNO(0): IGNORED}
    actions |= {seccomp.ERRNO(code): names for code, names in REFUSED.items()}
    for action, names in actions.items():
        for name in names.split():
            seccomp_filter.add_rule(action, name)
    conditions = [
        ("clone", argument(0, seccomp.MASKED_EQ, CLONE_PARENT_OR_NAMESPACE, 0)),
        ("socketpair", argument(1, seccomp.MASKED_EQ, 0xF, socket.SOCK_STREAM)),  # For asyncio.
        ("prlimit64", argument(0, seccomp.EQ, 0)),
        # F_SETOWN and the commands after it can send signals.
        ("fcntl", argument(1, seccomp.LT, F_SETOWN)),
        ("fcntl", argument(1, seccomp.EQ, F_DUPFD_CLOEXEC)),
    ]
    for request in (termios.TCGETS, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX):
        conditions.append(("ioctl", argument(1, seccomp.EQ, request)))
    # Before Linux 6.2, Landlock lets O_TRUNC truncate a file that is opened with O_RDONLY.
    for name, flags_index in (("open", 1), ("openat", 2)):
        conditions += [
            (name, argument(flags_index, seccomp.MASKED_EQ, os.O_TRUNC, 0)),
            (name, argument(flags_index, seccomp.MASKED_EQ, os.O_ACCMODE, os.O_WRONLY)),
            (name, argument(flags_index, seccomp.MASKED_EQ, os.O_ACCMODE, os.O_RDWR)),
        ]
    for name, condition in conditions:
        seccomp_filter.add_rule(seccomp.ALLOW, name, condition)
    return seccomp_filter
