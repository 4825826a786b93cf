# shellcheck disable=SC2154 # `collect` sets the variables before these lines.

# Root expands the patterns too, as only root may be able to list their folders.
# shellcheck disable=SC2329 # The last lines hand it to sudo.
pack() {
  local IFS=$'\n' pattern paths=() status
  set -f
  for pattern in $1; do
    set +f
    # shellcheck disable=SC2206 # A pattern is meant to expand.
    if [ -e "$pattern" ]; then paths+=("$pattern"); else paths+=($pattern); fi
  done
  # ~/.upbox has the class's variables, which are secret.
  # shellcheck disable=SC2086 # It is a list, with one option on each line.
  tar -c --hard-dereference --exclude=.upbox $2 -- "${paths[@]}" | gzip -1
  status=${PIPESTATUS[0]}
  # 1 is for a file that has changed while it was read.
  ((status < 2))
}

sudo='sudo -n'
sudo -n true 2> /dev/null || sudo=
export LC_ALL=C.UTF-8
echo 'upbox: archive'
# tar's messages follow the archive.
{ said=$($sudo bash -c "$(declare -f pack); pack \"\$@\"" - "$patterns" "$options" 2>&1 >&3); } 3>&1
status=$?
grep -v -e 'Exiting with failure' -e 'Removing leading' <<< "$said"
exit $status
