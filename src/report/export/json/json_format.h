/* What the JSON export and its reader agree on. docs/exports.md describes the format. */
#ifndef NIOS_GPROF_JSON_FORMAT_H
#define NIOS_GPROF_JSON_FORMAT_H

/* Members may be added within a version. Every earlier version must stay readable. */
enum { JSON_EXPORT_VERSION = 1 };

#endif
