# The parts of the HTML report are compiled in.

$(B)/page_parts.inc: $(wildcard $(addprefix supervisor/report/page/*.,html css js))
	$(call embed,supervisor/report/page/,$^)

$(B)/obj/supervisor/report/html.o $(B)/obj/sanitized/supervisor/report/html.o: $(B)/page_parts.inc
