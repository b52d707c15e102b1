#include "supervisor/proxy/authority.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "common/base/text.h"

enum {
	DAY = 24 * 60 * 60
};

DEFINE_SLOT(X509 *, X509_free)
DEFINE_SLOT(BIGNUM *, BN_free)

struct extension {
	int id;
	const char *value;
};

/* The serial number is in the name too, so that no store takes two runs' authorities for one. */
static bool name_uniquely(X509 *certificate, const char *role)
{
	AUTO(BN_free_slot) BIGNUM *serial = must_alloc(BN_new());

	if (!BN_rand(serial, 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY))
		return false;

	AUTO_FREE char *name = xasprintf("limen %s %08lx", role, BN_mod_word(serial, UINT32_MAX));

	return BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
	       X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName,
					  MBSTRING_ASC, (unsigned char *)name, -1, -1, 0);
}

/* Self-signed if the authority has no certificate yet. */
static X509 *certify(const struct authority *authority, EVP_PKEY *key,
		     const struct extension *extensions, size_t count)
{
	AUTO(X509_free_slot) X509 *made = must_alloc(X509_new());
	X509 *issuer = authority->certificate ?: made;
	X509V3_CTX context;
	bool good = X509_set_version(made, X509_VERSION_3) &&
		    name_uniquely(made, issuer == made ? "authority for one run" : "proxy") &&
		    X509_set_issuer_name(made, X509_get_subject_name(issuer)) &&
		    ASN1_TIME_set(X509_getm_notBefore(made), authority->from) &&
		    ASN1_TIME_set(X509_getm_notAfter(made), authority->until) &&
		    X509_set_pubkey(made, key);

	X509V3_set_ctx(&context, issuer, made, NULL, NULL, 0);
	for (size_t i = 0; good && i < count; i++) {
		X509_EXTENSION *extension =
			X509V3_EXT_conf_nid(NULL, &context, extensions[i].id, extensions[i].value);

		good = extension && X509_add_ext(made, extension, -1);
		X509_EXTENSION_free(extension);
	}
	return good && X509_sign(made, authority->key, EVP_sha256()) ? TAKE(made) : NULL;
}

/* A kind of name that has no permitted entry would be unconstrained. */
static char *name_constraints(const struct web_rules *rules)
{
	char *text, address[INET6_ADDRSTRLEN];
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));
	AUTO(strings_clear) struct strings listed = { 0 };
	bool names = false, addresses = false;

	fputs("critical", out);
	VEC_EACH(rule, rules) {
		const struct net_pattern *pattern = &rule->pattern;
		bool numeric = pattern->kind == NET_RANGE;

		net_address_format(&pattern->address, address);

		const char *host = numeric ? address : pattern->name;

		if (strings_has(&listed, host))
			continue;
		strings_add(&listed, host);
		if (numeric)
			fprintf(out, ",permitted;IP:%s/%s", host,
				net_address_is_ipv4(&pattern->address)
					? "255.255.255.255"
					: "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff");
		else
			fprintf(out, ",permitted;DNS:%s", host);
		*(numeric ? &addresses : &names) = true;
	}
	if (!names)
		fputs(",permitted;DNS:invalid", out);
	if (!addresses)
		fputs(",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::", out);
	fclose(out);
	return text;
}

bool authority_init(struct authority *authority, const struct proxy_setup *setup)
{
	AUTO_FREE char *constraints = name_constraints(&setup->rules);
	const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
		{ NID_key_usage, "critical,keyCertSign,cRLSign" },
		{ NID_subject_key_identifier, "hash" },
		{ NID_name_constraints, constraints },
	};

	*authority = (struct authority){
		.key = EVP_EC_gen("P-256"),
		.server_key = EVP_EC_gen("P-256"),
		.from = setup->earliest - DAY,
		.until = setup->latest + 365 * DAY,
	};
	if (authority->key && authority->server_key)
		authority->certificate =
			certify(authority, authority->key, extensions, ARRAY_SIZE(extensions));
	return authority->certificate;
}

void authority_clear(struct authority *authority)
{
	X509_free(authority->certificate);
	EVP_PKEY_free(authority->key);
	EVP_PKEY_free(authority->server_key);
}

char *authority_pem(const struct authority *authority)
{
	char *text;
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));

	PEM_write_X509(out, authority->certificate);
	fclose(out);
	return text;
}

X509 *authority_issue(const struct authority *authority, const char *host)
{
	struct in6_addr address;
	AUTO_FREE char *name =
		xasprintf("%s:%s", net_address_parse(host, &address) ? "IP" : "DNS", host);
	const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:FALSE" },
		{ NID_key_usage, "critical,digitalSignature" },
		{ NID_ext_key_usage, "serverAuth" },
		{ NID_subject_key_identifier, "hash" },
		{ NID_authority_key_identifier, "keyid:always" }, /* Python insists from 3.13 on */
		{ NID_subject_alt_name, name },
	};

	return certify(authority, authority->server_key, extensions, ARRAY_SIZE(extensions));
}
