# shellcheck disable=SC2154 # `run` sets the variables before these lines.
eval "$about"
if [ "$script" ]; then
  command=$(mktemp) || exit
  trap 'rm -f "$command"' EXIT
  printf '%s\n' "$script" > "$command" && chmod 700 "$command" || exit
fi
# In a process group of its own, so that all that it starts can be stopped.
# shellcheck disable=SC2086 # It is several words, or none.
setsid $sudo bash -lc "$command" < /dev/null &
job=$!
# The input ends when the trainer's side does: at Ctrl-C, at the time-out, or with the network.
{ read -r _; sudo -n kill -- -$job || kill -- -$job; } <&0 &> /dev/null &
watcher=$!
wait $job
status=$?
kill $watcher 2> /dev/null
exit $status
