/* The compiled BPF program, so that limen-trace loads nothing from a path. */
	.section .rodata
	.balign 8
	.global program_object, program_object_end
program_object:
	.incbin OBJECT
program_object_end:

	.section .note.GNU-stack, "", %progbits
