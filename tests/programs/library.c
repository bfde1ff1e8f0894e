/* Built several times, with ENTRY naming its one exported function. */
#include "common.h"

static COUNTED(helper)

    KEEP void ENTRY(long calls, double seconds, void (*callback)(void))
{
    REPEAT (calls) {
        helper();
        callback();
    }
    BURN(seconds);
}
