# SPDX-License-Identifier: MIT
# Prints benchmarks' own output from the log of "execute", and fails if one did.

/^# selftests: / { print "\n== " $3 " on " site; next }
/^# / { print substr($0, 3) }
/^not ok / { print "FAIL " $4 ": " substr($0, index($0, "#") + 2); failed = 1 }
{ fflush() }
END { exit failed }
