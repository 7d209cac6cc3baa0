/* SPDX-License-Identifier: MIT */
#ifndef PFMON_EVENT_FILE_H
#define PFMON_EVENT_FILE_H

/*
 * The events of a PerfSuite list, or of a file with a name on each line, as a
 * heap string like the argument of -e. Exits if the file is bad.
 */
char *event_file_read(const char *path);

#endif
