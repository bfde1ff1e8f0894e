/* A C module for Lua. It declares the little that it needs, so that it lints without Lua's source.
 */
#include <stddef.h>

struct lua_State;
const char *luaL_checklstring(struct lua_State *lua, int argument, size_t *size);
void lua_createtable(struct lua_State *lua, int items, int fields);
void lua_pushcclosure(struct lua_State *lua, int (*function)(struct lua_State *), int upvalues);
void lua_pushinteger(struct lua_State *lua, long long value);
void lua_setfield(struct lua_State *lua, int table, const char *name);
int luaopen_checksum(struct lua_State *lua);

__attribute__((noinline)) static unsigned add_byte(unsigned sum, unsigned char byte)
{
    sum ^= byte;
    for (int bit = 0; bit < 8; bit++)
        sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
    return sum;
}

static int checksum_of(struct lua_State *lua)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = add_byte(sum, text[i]);
    lua_pushinteger(lua, sum);
    return 1;
}

int luaopen_checksum(struct lua_State *lua)
{
    lua_createtable(lua, 0, 1);
    lua_pushcclosure(lua, checksum_of, 0);
    lua_setfield(lua, -2, "of");
    return 1;
}
