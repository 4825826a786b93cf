# shellcheck disable=SC2154 # `push` sets the variables before these lines.
set -e -o pipefail

set_aside() {
  local number=1
  while [ -e "$1.~$number~" ] || [ -L "$1.~$number~" ]; do number=$((number + 1)); done
  mv "$1" "$1.~$number~"
  echo 'upbox: set aside'
}

cd
mkdir -p -- "$folder"
cd -- "$folder"
# Nothing is replaced until all of it has arrived.
stage=$(mktemp -d .upbox-push.XXXXXX)
trap 'chmod -R u+w "$stage"; rm -rf "$stage"' EXIT
head -c "$bytes" | tar -xzC "$stage" --touch
chmod -R u+w "$stage"
# A folder comes before what is in it. A link to one serves as that folder.
while IFS= read -rd '' path; do
  new=$stage/$path
  if [ ! -e "$path" ] && [ ! -L "$path" ]; then
    continue
  elif [ -L "$new" ]; then
    [ "$(readlink "$path")" = "$(readlink "$new")" ] || set_aside "$path"
  elif [ -d "$new" ]; then
    [ -d "$path" ] || set_aside "$path"
  else
    { [ -f "$path" ] && [ ! -L "$path" ] && cmp -s "$path" "$new"; } || set_aside "$path"
  fi
done < <(cd "$stage" && find . -mindepth 1 -print0)
(cd "$stage" && find . -mindepth 1 -maxdepth 1 -print0 | tar -c --null -T -) | tar -x --keep-directory-symlink --no-overwrite-dir
