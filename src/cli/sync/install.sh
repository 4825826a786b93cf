# shellcheck disable=SC2154 # The lines that `sync` sends before these set the variables.

# Prints authorized_keys with the attendee's own lines as they are, and ours as they should be.
new_keys() {
  grep -avF -f <(printf '%s\n' "$installed" "$blobs" | grep .) "$1" || [ $? = 1 ]
  [ -z "$keys" ] || printf '%s\n' "$keys"
}

install_keys() {
  authorized=$(readlink -f .ssh/authorized_keys)
  installed=$first_blobs
  [ ! -e .upbox/keys ] || installed+=$'\n'$(< .upbox/keys)
  new_keys "$authorized" > "$authorized.new"
  if cmp -s "$authorized" "$authorized.new"; then
    rm "$authorized.new"
  else
    cp -p "$authorized" "$authorized.old"
    # Whatever ends this shell before the trainer has logged in again puts the old keys back.
    trap 'mv -f "$authorized.old" "$authorized"' EXIT
    mv -f "$authorized.new" "$authorized"
    printf '\nupbox: check\n'
    read -r -t 120 answer
    if [ "$answer" != keep ]; then
      mv -f "$authorized.old" "$authorized"
      trap - EXIT
      printf '\nupbox: undone\n'
      exit
    fi
  fi
  # The next run revokes whichever of these have left the spec.
  printf '%s\n' "$blobs" > .upbox/keys.new
  mv -f .upbox/keys.new .upbox/keys
  trap - EXIT
  rm -f "$authorized.old"
}

# Upstream's script puts its exports at the end of these files, where they would win over ours.
drop_first_exports() {
  local file text kept line
  for file in .bashrc .zshrc; do
    [ -f $file ] || continue
    file=$(readlink -f $file)
    text=$'\n'$(< "$file")$'\n'
    kept=$text
    for line in "${first_exports[@]}"; do kept=${kept//$'\n'"$line"$'\n'/$'\n'}; done
    [ "$kept" != "$text" ] || continue
    printf %s "${kept#$'\n'}" > "$file.new"
    chmod --reference="$file" "$file.new"
    mv -f "$file.new" "$file"
  done
}

main() {
  set -e
  umask 077
  PATH=/usr/bin:/bin
  cd
  mkdir -p .upbox
  exec 9> .upbox/lock
  flock -w 30 9 || { echo 'another sync is at work there' >&2; exit 1; }
  install_keys
  save_variables "$exports"
  drop_first_exports
  # A bootScript that waits for the variables goes on when it sees this.
  cat /proc/sys/kernel/random/boot_id > .upbox/synced
  # An export further down those files is someone's own, and so stays, although it wins.
  if grep -qsE "^\s*export ($names)=" .bashrc .zshrc; then printf '\nupbox: overridden\n'; else printf '\nupbox: done\n'; fi
}

# On one line, so that bash has read the whole script when `read` asks for the answer.
main; exit
