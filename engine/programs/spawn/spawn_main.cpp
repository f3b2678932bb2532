// daisyflow-midwife PROGRAM ARGUMENT...: the midwife of process/run_process.h. It starts the
// program as a child of its own parent, answers with a Delivery on descriptor 3, and waits to be
// dismissed.
//
// It runs once for every repetition, and has no C library: glibc's start asks the processor about
// its caches, which in a virtual machine takes longer than all the rest.
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include <csignal>
#include <ctime>

#include "process/spawn_reply.h"

namespace {

constexpr int channel = 3;

// Gives the negated errno on failure. Inlined, since after `clone` both processes use one stack,
// and the child would overwrite a return address.
template <typename First, typename Second = long, typename Third = long>
[[gnu::always_inline]] inline long call(long number, First first, Second second = {},
                                        Third third = {}) {
#if defined(__x86_64__)
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(first), "S"(second), "d"(third)
                 : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    long result = 0;
    asm volatile("mov x8, %x1; mov x0, %x2; mov x1, %x3; mov x2, %x4; svc 0; mov %x0, x0"
                 : "=r"(result)
                 : "r"(number), "r"(first), "r"(second), "r"(third)
                 : "x0", "x1", "x2", "x8", "memory");
    return result;
#else
#error "system calls are written only for x86-64 and AArch64"
#endif
}

daisyflow::SpawnReply reply;  // shared with the child, until that has become the program

[[noreturn]] void leave(long status) {
    while (true) call(SYS_exit, status);
}

[[noreturn, gnu::noinline]] void become_program(char** words, char** environment) {
    call(SYS_setpgid, 0L, 0L);
    reply.error = static_cast<int>(-call(SYS_execve, words[0], words + 1, environment));
    leave(1);
}

[[noreturn, gnu::noinline]] void answer(long pid) {
    reply.pid = static_cast<int>(pid);
    if (call(SYS_write, long{channel}, &reply, sizeof reply) < 0) leave(1);
    char nothing = 0;
    leave(call(SYS_read, long{channel}, &nothing, 1L));
}

}  // namespace

// The stack of a new process holds the number of arguments, then they and the environment.
extern "C" [[noreturn, gnu::used]] void deliver(char** stack) {
    char** environment = stack + 1;
    while (*environment++ != nullptr) {
    }
    if (environment < stack + 5) leave(2);
    call(SYS_fcntl, long{channel}, long{F_SETFD}, long{FD_CLOEXEC});
    timespec now{};
    call(SYS_clock_gettime, long{CLOCK_MONOTONIC}, &now);
    reply.started = static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
    const long pid = call(SYS_clone, long{CLONE_PARENT | CLONE_VM | CLONE_VFORK | SIGCHLD}, 0L);
    if (pid == 0) become_program(stack + 2, environment);
    answer(pid);
}

#if defined(__x86_64__)
asm(".pushsection .text; .globl _start; _start: mov %rsp, %rdi; call deliver; .popsection");
#else
asm(".pushsection .text; .balign 4; .globl _start; _start: mov x0, sp; bl deliver; .popsection");
#endif
