/* SPDX-License-Identifier: MIT */
/* The page's files as strings, so that pfmon-report needs nothing beside itself. */

	.section .rodata
	.globl	page_html, page_style, page_script
page_html:
	.incbin	"tools/profile/page/page.html"
	.byte	0
page_style:
	.incbin	"tools/profile/page/page.css"
	.byte	0
page_script:
	.incbin	"tools/profile/page/data.js"
	.incbin	"tools/profile/page/rows.js"
	.incbin	"tools/profile/page/tree.js"
	.incbin	"tools/profile/page/source.js"
	.incbin	"tools/profile/page/flame.js"
	.incbin	"tools/profile/page/ranks.js"
	.incbin	"tools/profile/page/main.js"
	.byte	0

	.section .note.GNU-stack, "", %progbits
