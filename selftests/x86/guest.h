/* SPDX-License-Identifier: MIT */
/* A KVM guest in real mode, run by the calling thread. */
#ifndef SELFTESTS_X86_GUEST_H
#define SELFTESTS_X86_GUEST_H

#include <stdint.h>

struct guest {
	int kvm, vm, vcpu;
};

/* Defines @name and @name_end around 16-bit code, which ends when it gets there. */
#define GUEST_CODE(name, text)							\
	extern const char name[], name##_end[];					\
	asm(".pushsection .rodata\n.code16\n" #name ":\n" text			\
	    "\nout %al, $0x10\n" #name "_end:\n.code64\n.popsection")

struct guest guest_new(const char *code, const char *end);
/* From its start, with @rounds in ESI, which it must count down. Returns its EAX. */
uint32_t guest_run(struct guest guest, uint32_t rounds);
void guest_close(struct guest guest);

#endif
