#!/usr/bin/env bash
# Every twin and an audit, every night, on one machine. It prints only when something is wrong, so cron mails only then.
#   17 3 * * *  $HOME/bin/twins.sh REPOSITORY $HOME/twins
# REPOSITORY is a git URL or a path. The second folder keeps a clone, the ledger and the latest report.
set -euo pipefail

# What pip installs twinhook from: git+URL@COMMIT, or a path.
TWINHOOK_SOURCE=${TWINHOOK_SOURCE:-}
MAX_AGE=${MAX_AGE:-2d}

repository=${1:?Usage: $0 REPOSITORY FOLDER}
mkdir -p "${2:?Usage: $0 REPOSITORY FOLDER}"
home=$(cd "$2" && pwd)
export TWINHOOK_LEDGER=$home/ledger.sqlite

exec 9>"$home/lock"
flock --nonblock 9 || { echo "An earlier run still holds $home/lock." >&2; exit 5; }

# The output is kept back, and shown if any step fails.
exec 8>&1 >"$home/last.log" 2>&1
trap '(($? == 0)) || cat "$home/last.log" >&8' EXIT

python3 -m venv --clear "$home/twinhook"
"$home/twinhook/bin/pip" install --quiet "${TWINHOOK_SOURCE:?Set it at the top of $0}"
twinhook=$home/twinhook/bin/twinhook

[[ -d $home/clone ]] || git clone --quiet -- "$repository" "$home/clone"
cd "$home/clone"
git fetch --quiet origin HEAD
git checkout --quiet --detach FETCH_HEAD

# Set up what your controls need here. cron's PATH is short.

verdict=0
"$twinhook" run --jobs auto --out "$home/report" --html "$home/report/twins.html" 8>&- 9>&- || verdict=$?
"$twinhook" audit --jobs auto --html "$home/report/audit.html" 8>&- 9>&- || verdict=$((verdict ? verdict : $?))
"$twinhook" status --max-age "$MAX_AGE"
exit "$verdict"
