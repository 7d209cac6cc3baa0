/* SPDX-License-Identifier: MIT */
/* The headers that --policy-file compiles against, as strings. */

	.macro text name, path
	.globl \name
	.hidden \name
\name:	.incbin "\path"
	.byte 0
	.endm

	.section .rodata
	text policy_header, "kmod/perfmon_policy.h"
	text uapi_header, "include/uapi/linux/perfmon.h"

	.section .note.GNU-stack, "", %progbits
