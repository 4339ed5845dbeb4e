// The tables of a run, and how those of formats 1 to 3 become them. Private to this folder.
#pragma once

#include "store/database.h"

namespace nnfuzz {

void create_tables(const Database& database);

// Makes an older run's tables read as today's, by views, and so without writing to its file.
// `settings` are the run's, as migrate_run leaves them.
void view_old_tables(Database& database, int version, const std::string& settings);
// Within a transaction: stores what those views show, in the old tables' place.
void upgrade_old_tables(const Database& database);

}  // namespace nnfuzz
