// The tables of a run, and how those of formats 1 to 4 become them. Private to this folder.
#pragma once

#include "store/database.h"

namespace nnfuzz {

void create_tables(const Database& database);

// Makes an older run's tables read as today's, by views, and so without writing to its file.
// `settings` are the run's, as migrate_run leaves them.
void view_old_tables(Database& database, int version, const std::string& settings);
// Within a transaction: stores what those views show, in the old tables' place.
// Returns whether that leaves much space free.
bool upgrade_old_tables(const Database& database, int version);
// Whether the tables are consistent. It passes over the packed images, which are most of a run and
// have checksums of their own.
bool tables_are_sound(const Database& database, int version);

}  // namespace nnfuzz
