# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs commands as the manual prints them. Its pages lie beside this file.

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=selftests/tap.sh
. "$here/tap.sh"

export DEBIAN_FRONTEND=noninteractive

# as_admin WORD...: that command line, by an ordinary user who has sudo.
as_admin()
{
	setpriv --reuid admin --regid admin --init-groups env HOME=/home/admin USER=admin \
		PATH=/usr/local/bin:/usr/bin bash -eo pipefail -c "$*" 2>&1
}

# printed START [PAGE]: the first command that starts so, in a block or in a sentence.
printed()
{
	sed -e ':a; /\\$/{ N; s/\\\n\s*//; ba; }' -e 's/  *# .*//' "$here/${2:-install.md}" | tr '`' '\n' |
		awk -v start="$1" 'index($0, start) == 1 { print; found = 1; exit }
			END { if (!found) print "echo the manual has no such command; false" }'
}

# typed START [PAGE]
typed()
{
	as_admin "$(printed "$@")"
}

# follow START [PAGE]: that command succeeds.
follow()
{
	check "$(printed "$@")" typed "$@"
}
