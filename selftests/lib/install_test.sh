#!/bin/bash
# SPDX-License-Identifier: MIT
#
# An installed copy serves C and C++, through pkg-config and through CMake.
# Runs on: host

# shellcheck source=selftests/tap.sh
. ../tap.sh

cd "$TMPDIR" || exit
prefix=$TMPDIR/prefix
library=$prefix/lib/libpfmon.so
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

cat >user.c <<'END'
#include <perfmon/reader.h>
#include <pfmon.h>

int main(void)
{
	struct pfmon *mon = pfmon_open("task-clock", NULL);
	struct pfmon_count count;

	return pfmon_start(mon) || pfmon_read(mon, &count, 1) || !count.value || pfm_stop(-1) != -1;
}
END

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(pfmon 0.1 REQUIRED)
add_executable(shared user.c)
target_link_libraries(shared pfmon::pfmon)
add_executable(static user.c)
target_link_libraries(static pfmon::pfmon_static)
END

# with_pkg_config PKG-CONFIG-OPTION COMPILER-COMMAND...
with_pkg_config()
{
	local flags

	read -ra flags < <(pkg-config "$1" --cflags --libs libpfmon)
	"${@:2}" -Wall -Wextra -Werror -o user user.c "${flags[@]}" &&
		LD_LIBRARY_PATH=$prefix/lib ./user
}

with_cmake()
{
	cmake -B built -DCMAKE_PREFIX_PATH="$prefix" && cmake --build built &&
		built/shared && built/static
}

symbols()
{
	nm --dynamic "$@" "$library" | awk '$2 != "A" { print $NF }' | sort
}

declared()
{
	cat "$prefix"/include/{pfmon.h,perfmon/*.h} | grep -Ev '^(static|typedef|bool pfm_reader)' |
		sed -En 's/^[a-zA-Z_].*[ *](pfm(on)?_[a-z_]+)\(.*/\1@@PFMON_0.1/p' | sort -u
}

check 'make install' env -u MAKEFLAGS make -C "$SRCDIR" install PREFIX="$prefix"
check 'C, shared' with_pkg_config --libs cc -std=c11
check 'C, static' with_pkg_config --static cc -static
check 'C++' with_pkg_config --libs c++ -x c++
check 'find_package' with_cmake
check_equal 'what is declared is exported with a version, and nothing else' \
	"$(declared)" "$(symbols --defined-only)"
check_equal 'the library neither prints nor exits' '' \
	"$(symbols --undefined-only | grep -E '^(_*(v?printf|puts|perror|exit|abort|errx?|warnx?|stdout)(_chk)?)@')"
finish
