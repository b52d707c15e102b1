/* The kinds of operand: the parse column of the directive table. */
#pragma once

#include "policy/language/statement.h"

typedef int operand_parser(const struct reader *reader, struct statement *statement,
			   struct error *err);

operand_parser operand_choice, operand_path, operand_path_or_none, operand_path_or_host,
	operand_home_folder, operand_name, operand_variable, operand_endpoint, operand_port,
	operand_duration, operand_age, operand_time, operand_number, operand_command;

/* Whether text can name an agent, module or preset, and so a file in limen's folders. */
bool operand_is_name(const char *text);

/* The length of the variable name that text starts with. */
size_t operand_variable_length(const char *text);
