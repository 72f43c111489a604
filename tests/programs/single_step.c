/*
 * Usage: single_step PATH MAPS COMMAND...
 *
 * Runs an x86-64 command one instruction at a time, in all its threads. PATH gets a `struct step`
 * for each instruction. MAPS gets the lines of /proc/PID/maps at the start and after each mmap(),
 * each after the number of steps so far.
 */
#define _GNU_SOURCE
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum kind { PLAIN, CONDITIONAL, JUMP, CALL, INDIRECT_JUMP, INDIRECT_CALL, RETURN, SYSCALL };

struct step {
	uint64_t ip;
	uint32_t tid;
	uint16_t kind;
	uint16_t size; /* of a conditional branch or a call */
};

static size_t prefix_size(const uint8_t *code)
{
	size_t size = 0;

	while (size < 8 && code[size] &&
	       ((code[size] & 0xf0) == 0x40 ||
		strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3", code[size])))
		size++;
	return size;
}

static size_t operand_size(const uint8_t *modrm)
{
	unsigned mode = modrm[0] >> 6;
	size_t has_sib = mode != 3 && (modrm[0] & 7) == 4;

	if (mode == 2 || (mode == 0 && (modrm[has_sib] & 7) == 5))
		return 5 + has_sib;
	return 1 + has_sib + (mode == 1);
}

/* The size leaves out the prefixes. */
static struct step classify(const uint8_t *opcode)
{
	unsigned group = opcode[0] == 0xff ? opcode[1] >> 3 & 7 : 0;

	if ((opcode[0] & 0xf0) == 0x70 || (opcode[0] & 0xfc) == 0xe0)
		return (struct step){ .kind = CONDITIONAL, .size = 2 };
	if (opcode[0] == 0x0f && (opcode[1] & 0xf0) == 0x80)
		return (struct step){ .kind = CONDITIONAL, .size = 6 };
	if (opcode[0] == 0x0f && opcode[1] == 0x05)
		return (struct step){ .kind = SYSCALL };
	if (opcode[0] == 0xe8)
		return (struct step){ .kind = CALL, .size = 5 };
	if (opcode[0] == 0xe9 || opcode[0] == 0xeb)
		return (struct step){ .kind = JUMP };
	if (opcode[0] == 0xc2 || opcode[0] == 0xc3)
		return (struct step){ .kind = RETURN };
	if (group == 2)
		return (struct step){ .kind = INDIRECT_CALL, .size = 1 + operand_size(opcode + 1) };
	return (struct step){ .kind = group == 4 ? INDIRECT_JUMP : PLAIN };
}

static struct step next_step(pid_t tid, uint64_t ip)
{
	const long words[] = { ptrace(PTRACE_PEEKTEXT, tid, ip, 0),
			       ptrace(PTRACE_PEEKTEXT, tid, ip + sizeof(long), 0) };
	const uint8_t *code = (const uint8_t *)words;
	struct step step = classify(code + prefix_size(code));

	step.ip = ip;
	step.tid = tid;
	step.size += prefix_size(code);
	return step;
}

static void copy_maps(pid_t tid, size_t steps, FILE *out)
{
	char line[4096];

	snprintf(line, sizeof(line), "/proc/%d/maps", tid);

	FILE *maps = fopen(line, "r");

	if (!maps)
		err(1, "%s", line);
	while (fgets(line, sizeof(line), maps))
		fprintf(out, "%zu %s", steps, line);
	fclose(maps);
}

static void follow(FILE *path, FILE *maps)
{
	size_t steps = 0;
	int status;

	for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
		struct user_regs_struct registers;

		if (!WIFSTOPPED(status) || ptrace(PTRACE_GETREGS, tid, 0, &registers) < 0)
			continue;
		if (WSTOPSIG(status) != SIGTRAP && WSTOPSIG(status) != SIGSTOP)
			errx(1, "the command got signal %d", WSTOPSIG(status));
		if (!steps)
			ptrace(PTRACE_SETOPTIONS, tid, 0, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
		if (!steps || registers.orig_rax == SYS_mmap)
			copy_maps(tid, steps, maps);
		if (status >> 16 != PTRACE_EVENT_CLONE) {
			struct step step = next_step(tid, registers.rip);

			steps += fwrite(&step, sizeof(step), 1, path);
		}
		ptrace(PTRACE_SINGLESTEP, tid, 0, 0);
	}
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: single_step PATH MAPS COMMAND...");

	FILE *path = fopen(argv[1], "we");
	FILE *maps = fopen(argv[2], "we");

	if (!path || !maps)
		err(1, "cannot write the results");
	if (fork() == 0) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) < 0)
			err(1, "ptrace");
		execv(argv[3], argv + 3);
		err(1, "%s", argv[3]);
	}
	follow(path, maps);
	return fclose(path) || fclose(maps);
}
