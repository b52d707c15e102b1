/* The answers of `limen --complete`. */
#pragma once

/* Prints word if it continues partial, and needs no quoting in any shell. */
void candidates_offer(const char *partial, const char *word, const char *description);

/* Prints a whole answer for an operand, as --help spells it. help is the text beside it. */
void candidates_for_operand(const char *partial, const char *operand, const char *help);
