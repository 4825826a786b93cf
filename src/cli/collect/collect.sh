# shellcheck disable=SC2154 # `collect` sets the variables before these lines.

# Root expands the patterns too, as only root may be able to list their folders.
# shellcheck disable=SC2329 # The last lines hand it to sudo.
pack() {
  local IFS=$'\n' pattern path matches paths=() options=()
  while read -r pattern; do
    # shellcheck disable=SC2206 # A pattern is meant to expand.
    if [ -e "$pattern" ]; then matches=("$pattern"); else matches=($pattern); fi
    for path in "${matches[@]}"; do
      # A link that is named stands for what it leads to.
      if [ -d "$path" ]; then
        paths+=("$path/.")
      elif [ -L "$path" ] && [ -e "$path" ]; then
        paths+=("$path" "$(readlink -f -- "$path")")
      else
        paths+=("$path")
      fi
    done
  done <<< "$1"
  if [ "$1" = . ]; then
    paths=(.)
    # The attendee's keys are not their work, and the others are large downloads.
    options=(--anchored --exclude=./{.ssh,.cache,.vscode-server})
    # A course may keep the work elsewhere, with a link to it in the home.
    for path in *; do
      if [ -L "$path" ] && [ -d "$path" ] && [[ $(readlink -f -- "$path")/ != "$(pwd -P)"/* ]]; then paths+=("$(readlink -f -- "$path")"); fi
    done
  fi
  # ~/.upbox has the class's variables, which are secret.
  tar -c --hard-dereference --exclude=.upbox "${options[@]}" -- "${paths[@]}" | gzip -1
  # 1 is for a file that has changed while it was read.
  ((PIPESTATUS[0] < 2 && PIPESTATUS[1] == 0))
}

cd || exit
sudo='sudo -n'
sudo -n true 2> /dev/null || sudo=
export LC_ALL=C.UTF-8
echo 'upbox: archive'
# tar's messages follow the archive.
{ said=$($sudo bash -c "$(declare -f pack); pack \"\$1\"" - "$patterns" 2>&1 >&3); } 3>&1
status=$?
grep -v -e 'Exiting with failure' -e 'Removing leading' <<< "$said"
exit $status
