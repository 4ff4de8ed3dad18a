# Completion for heddle(1), in bash, and in zsh after bashcompinit. It reads the command's own
# --help, so it has no list to keep.
# shellcheck shell=bash

# These two take a command line that asks for help.
_heddle_subcommands() {
  "$@" 2>/dev/null | sed -nE '/^Subcommands:/,$ s/^  ([^ ]+).*/\1/p'
}

_heddle_options() {
  "$@" 2>/dev/null | sed -nE 's/^  (-[^ ]+).*/\1/p' | tr , '\n' | grep -Eo '^-[-_[:alnum:]]+'
}

_heddle_demos() {
  "$1" demo --help 2>/dev/null | sed -n 's/^Run an example: //p' | tr -d ,
}

_heddle() {
  local program=${COMP_WORDS[0]/#\~/$HOME} word choices at
  local -a asked
  asked=("$program")
  choices=$(_heddle_subcommands "$program" --help)
  COMPREPLY=()

  for ((at = 1; at < COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ $word == -- ]]; then # The rest is another program's.
      if declare -F _command_offset >/dev/null; then
        _command_offset $((at + 1))
      fi
      return 0
    elif [[ -z $word || " ${choices//$'\n'/ } " != *" $word "* ]]; then
      choices=
    elif [[ $word == demo ]]; then
      asked+=(demo)
      choices=$(_heddle_demos "$program")
    else
      asked+=("$word")
      choices=$(_heddle_subcommands "${asked[@]}" --help)
    fi
  done

  word=${COMP_WORDS[COMP_CWORD]}
  if [[ $word == -* ]]; then
    choices=$(_heddle_options "${asked[@]}" --help)
  fi
  # shellcheck disable=SC2207 # No choice has a space, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
  return 0
}

# With no match, the shell completes a file's name.
complete -o default -F _heddle heddle
