# shellcheck disable=SC2154 # `ssh --attach` sets the variable.
# The box may not know the trainer's kind of terminal.
export PATH=/usr/sbin:/usr/bin:/bin TERM=xterm-256color
if [ ! -e /var/lib/upbox/web ]; then
  echo 'error: this box was built with no terminal that can be joined, and gets one at its next reset' >&2
  exit 1
elif ! tmux -S "$socket" has-session 2> /dev/null; then
  echo 'error: the attendee has not opened the browser terminal; ask them to, or leave out --attach for a shell of your own' >&2
  exit 1
fi
# ignore-size leaves the attendee's screen as it is.
exec tmux -uS "$socket" attach -f ignore-size \; display-message -d 5000 'You share this terminal. Ctrl+D leaves it.'
