/* Four threads write to one LevelDB, synchronously. Prints the seconds that they spent inside Put
 * without being on a core or waiting for one, and the seconds inside the log's Sync alone.
 * Restless threads get some 30 looks a second, so it takes a minute to tell 10% from chance. */
#include "../../programs/waiting/waiting.h"

#include <atomic>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <memory>
#include <string>
#include <thread>
#include <vector>

static std::atomic<long> blocked_ns, syncing_ns;

template <class Work> static void time_blocked(std::atomic<long> &sum, Work work)
{
    double before = blocked_now();
    work();
    sum += long((blocked_now() - before) * 1e9);
}

class TimedFile : public leveldb::WritableFile
{
    std::unique_ptr<leveldb::WritableFile> file;

  public:
    explicit TimedFile(leveldb::WritableFile *opened) : file(opened)
    {
    }
    leveldb::Status Append(const leveldb::Slice &data) override
    {
        return file->Append(data);
    }
    leveldb::Status Close() override
    {
        return file->Close();
    }
    leveldb::Status Flush() override
    {
        return file->Flush();
    }
    leveldb::Status Sync() override
    {
        leveldb::Status status;
        time_blocked(syncing_ns, [&] { status = file->Sync(); });
        return status;
    }
};

struct TimedEnv : leveldb::EnvWrapper {
    TimedEnv() : EnvWrapper(Default())
    {
    }
    leveldb::Status NewWritableFile(const std::string &name, leveldb::WritableFile **file) override
    {
        leveldb::Status status = target()->NewWritableFile(name, file);
        if (status.ok())
            *file = new TimedFile(*file);
        return status;
    }
};

KEEP void write_for(leveldb::DB *db, double seconds)
{
    leveldb::WriteOptions options;
    options.sync = true;
    for (double end = wall_now() + seconds; wall_now() < end;)
        REQUIRE(db->Put(options, std::to_string(random()), std::string(100, 'x')).ok());
}

int main()
{
    TimedEnv env;
    leveldb::Options options;
    leveldb::DB *db;
    options.create_if_missing = true;
    options.env = &env;
    REQUIRE(leveldb::DB::Open(options, "level", &db).ok());
    std::vector<std::thread> writers;
    REPEAT (4)
        writers.emplace_back([db] { time_blocked(blocked_ns, [db] { write_for(db, 60); }); });
    for (std::thread &writer : writers)
        writer.join();
    printf("%f %f\n", blocked_ns / 1e9, syncing_ns / 1e9);
    return 0;
}
