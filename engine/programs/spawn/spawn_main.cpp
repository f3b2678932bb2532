// daisyflow-spawn PROGRAM ARGUMENT... starts a timed command as a child of the worker, so that the
// command does not inherit the worker's peak memory use. It writes a SpawnReply to descriptor 3.
//
// It makes its system calls without the C library, because it runs for every repetition. In a
// virtual machine, a version with static glibc took 0.8 ms to run instead of 0.2 ms. That raised
// the CPU time of 1,000 local cases from 1.3 to 1.6 times a bash loop's; the target is 1.5.
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include <csignal>
#include <ctime>

#include "process/spawn_reply.h"

namespace {

constexpr int channel = 3;

// Returns the negated errno on failure. It must be inlined, because after `clone` both processes
// use one stack, and the child would overwrite a return address.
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

daisyflow::SpawnReply reply;  // the child shares this memory until it calls execve

[[noreturn]] void exit_with(long status) {
    while (true) call(SYS_exit, status);
}

[[noreturn, gnu::noinline]] void exec_program(char** words, char** environment) {
    call(SYS_setpgid, 0L, 0L);
    reply.error = static_cast<int>(-call(SYS_execve, words[0], words + 1, environment));
    exit_with(1);
}

// It waits after replying, because its exit would disturb the timed command.
[[noreturn, gnu::noinline]] void reply_and_wait(long pid) {
    reply.pid = static_cast<int>(pid);
    if (call(SYS_write, long{channel}, &reply, sizeof reply) < 0) exit_with(1);
    char ignored = 0;
    exit_with(call(SYS_read, long{channel}, &ignored, 1L));
}

}  // namespace

// The stack of a new process holds argc, then the arguments, then the environment.
extern "C" [[noreturn, gnu::used]] void spawn_main(char** stack) {
    char** environment = stack + 1;
    while (*environment++ != nullptr) {
    }
    if (environment < stack + 5) exit_with(2);
    call(SYS_fcntl, long{channel}, long{F_SETFD}, long{FD_CLOEXEC});
    timespec now{};
    call(SYS_clock_gettime, long{CLOCK_MONOTONIC}, &now);
    reply.started = static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
    const long pid = call(SYS_clone, long{CLONE_PARENT | CLONE_VM | CLONE_VFORK | SIGCHLD}, 0L);
    if (pid == 0) exec_program(stack + 2, environment);
    reply_and_wait(pid);
}

#if defined(__x86_64__)
asm(".pushsection .text; .globl _start; _start: mov %rsp, %rdi; call spawn_main; .popsection");
#else
asm(".pushsection .text; .balign 4; .globl _start; _start: mov x0, sp; bl spawn_main; .popsection");
#endif
