/* Nearly every file includes this, so a build with a sanitizer parses it only once. The other
 * builds and the linters do without, and so notice a file that lacks an #include. */
#include <glib.h>
