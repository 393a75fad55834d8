#!/usr/bin/env bash
# Every link on a page must lead to a file.
set -euo pipefail
pages=$(find pages -name '*.html')
checked=0
for page in $pages; do
  links=$(sed -n 's/.*href="\([^"]*\)".*/\1/p' "$page")
  for link in $links; do
    [ -e "$(dirname "$page")/$link" ] || { echo "$page: broken link to $link"; exit 1; }
    checked=$((checked + 1))
  done
done
echo "checked $checked links"
