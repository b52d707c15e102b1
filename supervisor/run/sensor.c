#include "supervisor/run/sensor.h"

#include "supervisor/sandbox/filter.h"
#include "supervisor/sense/tracer.h"

#define NO_LISTENER                                                                                \
	"needs a seccomp listener, and the one that the kernel allows is taken (limen inside "     \
	"limen, or WSL2); "

static bool needs_gate(const struct net_policy *net)
{
	return net->mode == NETWORK_FILTER || net->host_ports.count > 0;
}

int sensor_choose(const struct plan *plan, const char *tracer, struct sensor_choice *ret,
		  struct error *err)
{
	struct sensor_choice choice = { plan->sensor, filter_can_listen() };
	struct error ignored = { 0 };

	if (!choice.listener && needs_gate(&plan->net))
		return fail(err, EBUSY,
			    "a filtered network " NO_LISTENER "use --network off or on");
	if (!choice.listener && (choice.sensor == SENSOR_SHIM || choice.sensor == SENSOR_SECCOMP))
		return fail(err, EBUSY, "trace %s " NO_LISTENER "use --trace auto",
			    sensor_names[choice.sensor]);
	if (choice.sensor == SENSOR_EBPF) {
		int r = tracer_check(tracer, err);

		if (r < 0)
			return r;
	}
	if (choice.sensor == SENSOR_AUTO && tracer && tracer_check(tracer, &ignored) == 0)
		choice.sensor = SENSOR_EBPF;
	if (choice.sensor == SENSOR_AUTO)
		choice.sensor = choice.listener ? SENSOR_SHIM : SENSOR_OFF;
	*ret = choice;
	return 0;
}
