#include "cli/record/options.h"

#include "cli/common/command.h"
#include "formats/plan/format.h"
#include "runtime/process/variables.h"

enum { DUMPS = 256, COUNT, RATE, PID, DURATION, SEARCH_PATH, DEBUGINFOD };

static const double LONGEST_DURATION = 1e9;

static const struct argp_option table[] = {
    {"output", 'o', "STORE", 0, "Write this store (default: " DEFAULT_STORE ")"},
    {"dumps", DUMPS, "DIR", 0, "Only collect dumps, into DIR, for 'mtgprof merge' to read later"},
    {"rate", RATE, "HZ", 0,
     "Take about HZ samples in each second of a thread's CPU time (default: about 1000)"},
    {"count", COUNT, "GLOB", OPTION_ARG_OPTIONAL,
     "Count calls without -pg: in the command's executable and all modules outside the system's "
     "folders. Each GLOB adds modules by name, such as 'libc.so*'"},
    {"pid", PID, "PID", 0,
     "Profile this running process and its descendants, and leave them running"},
    {"duration", DURATION, "SECONDS", 0, "With --pid: stop after this long (default: at Ctrl-C)"},
    {"search-path", SEARCH_PATH, "DIRS", 0,
     "Look for binaries and debug files in these folders too, separated by colons"},
    {"debuginfod", DEBUGINFOD, NULL, 0,
     "Ask the servers in DEBUGINFOD_URLS for binaries and debug files"},
    {0},
};

static const char documentation[] =
    "Run a command and all its descendants under the runtime, and store their profile. All code "
    "gets its CPU time and its waits, and exact call counts with --count or if built with -pg. The "
    "exit status is the command's.\v"
    "Examples:\n"
    "  mtgprof record --count -- ./app input.txt\n"
    "  mtgprof record -o tests.db -- make check\n"
    "  mtgprof record --dumps raw -- ./server\n"
    "  mtgprof record --pid 4242 --duration 10\n"
    "  mpiexec -n 64 mtgprof record --dumps raw -- ./solver";

static void parse_rate(const char *text, struct argp_state *state)
{
    struct record_options *options = state->input;
    char *end;
    long rate = strtol(text, &end, 10);
    if (*end || rate < LEAST_RATE || rate > MOST_RATE)
        argp_error(state, "--rate takes a whole number from %d to %d, not '%s'", LEAST_RATE,
                   MOST_RATE, text);
    options->rate = (int)rate;
    SCOPED(free_pointer) char *digits = xasprintf("%ld", rate);
    setenv(RATE_VARIABLE, digits, true);
}

static int64_t parse_duration(const char *text, struct argp_state *state)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= LONGEST_DURATION))
        argp_error(state, "--duration takes a number of seconds from 0.001, not '%s'", text);
    return (int64_t)(seconds * 1e9);
}

static void check_combination(const struct record_options *options, struct argp_state *state)
{
    if (!options->command && !options->pid)
        argp_error(state, "name the command to run, as in: mtgprof record -- ./app");
    if (options->command && options->pid)
        argp_error(state, "give either --pid or a command");
    if (options->duration_ns && !options->pid)
        argp_error(state, "--duration needs --pid; to end a command, use: timeout SECONDS COMMAND");
    if (options->pid && options->counts)
        argp_error(state,
                   "--count cannot change a running process: start it under --count --dumps DIR");
    if (options->pid && options->dumps)
        argp_error(state, "--pid writes a store: name it with -o");
    if (options->store && options->dumps)
        argp_error(state, "--dumps writes no store: give -o to 'mtgprof merge' instead");
    if (options->dumps && (options->search.folders.count || options->search.asks_servers))
        argp_error(state, "--dumps looks up no names: give --%s to 'mtgprof merge' instead",
                   options->search.asks_servers ? "debuginfod" : "search-path");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct record_options *options = state->input;
    switch (key) {
    case 'o':
    case DUMPS:
        if (!*text)
            argp_error(state, "%s needs a name", key == 'o' ? "--output" : "--dumps");
        *(key == 'o' ? &options->store : &options->dumps) = text;
        return 0;
    case RATE:
        parse_rate(text, state);
        return 0;
    case COUNT:
        if (text && (!*text || strchr(text, SETTING_SEPARATOR)))
            argp_error(state, "--count= needs a glob without tabs, as in --count='libc.so*'");
        options->counts = true;
        if (text)
            VEC_PUSH(options->counted_globs, text);
        return 0;
    case PID:
        options->pid = (int)parse_integer(state, "--pid", text, 1, INT32_MAX);
        return 0;
    case DURATION:
        options->duration_ns = parse_duration(text, state);
        return 0;
    case SEARCH_PATH:
        parse_folders(text, &options->search.folders);
        return 0;
    case DEBUGINFOD:
        options->search.asks_servers = true;
        return 0;
    case ARGP_KEY_ARG:
        options->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        check_combination(options, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

void record_options_parse(struct record_options *options, int argc, char **argv)
{
    argp_parse(&(struct argp){table, parse_option,
                              "[--] COMMAND [ARGUMENT...]\n--pid PID [--duration SECONDS]",
                              documentation},
               argc, argv, ARGP_IN_ORDER, NULL, options);
    options->store = options->store ? options->store : DEFAULT_STORE;
}
