/* An NSS module that knows one user and one group, as sssd's would. */
#include <grp.h>
#include <nss.h>
#include <pwd.h>

/* glibc passes a buffer too, which constants do not need. */
enum nss_status find_user(uid_t id, struct passwd *ret) __asm__("_nss_directory_getpwuid_r");
enum nss_status find_group(gid_t id, struct group *ret) __asm__("_nss_directory_getgrgid_r");

enum nss_status find_user(uid_t id, struct passwd *ret)
{
	*ret = (struct passwd){
		"ada", "HASH-MARKER", id, 70002, "Ada L", "/home/tester", "/bin/sh"
	};
	return id == 70001 ? NSS_STATUS_SUCCESS : NSS_STATUS_NOTFOUND;
}

enum nss_status find_group(gid_t id, struct group *ret)
{
	static char *members[] = { 0 };

	*ret = (struct group){ "domain users", "x", id, members };
	return id == 70002 ? NSS_STATUS_SUCCESS : NSS_STATUS_NOTFOUND;
}
