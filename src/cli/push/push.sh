# shellcheck disable=SC2154 # `push` sets the variables before these lines.
set -e -o pipefail
shopt -s dotglob nullglob
mkdir -p -- "$folder"
cd -- "$folder"
# Nothing is replaced until all of it has arrived.
stage=$(mktemp -d .upbox-push.XXXXXX)
trap 'chmod -R u+w "$stage"; rm -rf "$stage"' EXIT
head -c "$bytes" | tar -xzC "$stage" --touch
chmod -R u+w "$stage"
while IFS= read -rd '' file; do
  if [ -L "$file" ]; then
    [ "$(readlink "$file")" != "$(readlink "$stage/$file")" ] || { rm "$stage/$file"; continue; }
  elif [ ! -e "$file" ]; then
    continue
  elif cmp -s "$file" "$stage/$file"; then
    rm "$stage/$file"
    continue
  fi
  echo 'upbox: set aside'
done < <(cd "$stage" && find . ! -type d -print0)
files=("$stage"/*)
((${#files[@]} == 0)) || cp -RP --backup=numbered -- "${files[@]}" .
