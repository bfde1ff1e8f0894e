/* data/schema.sql, built into the tool. */
#pragma once

extern const char store_schema[];
