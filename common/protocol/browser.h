/* `use browser`. limen-init, started under an opener's name, sends one address to the supervisor
 * as a datagram. The answer is "+", or else "-" and a line for the user. */
#pragma once

#define BROWSER_SOCKET "/run/limen/browser"
#define BROWSER_OPENERS "limen-open", "xdg-open" /* in /run/limen/bin */
#define BROWSER_ADDRESS_LIMIT 8192
