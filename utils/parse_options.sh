# shellcheck shell=bash
# Sourced by a script after it has set its defaults: "--stop-stage 3" or "--stop-stage=3" sets $stop_stage.
# The variable must exist already. One whose default is true or false takes only those, and "--flag" alone means true.
# "--config FILE" sources FILE first, so the command line wins. "--help" prints $help_message.
# The positional arguments are left in "$@".

_option_error() {
  echo "$0: ERROR: $1; see $0 --help" >&2
  exit 1
}

_option_previous=
for _option in "$@"; do
  [[ $_option == -- ]] && break
  if [[ $_option_previous == --config || $_option == --config=* ]]; then
    _option_value=${_option#--config=}
    [[ -f $_option_value && -r $_option_value ]] || _option_error "cannot read the config file '$_option_value'"
    # Without a slash, bash would search PATH for the file.
    [[ $_option_value == */* ]] || _option_value=./$_option_value
    # shellcheck source=/dev/null
    . "$_option_value"
  fi
  _option_previous=$_option
done

while (($#)); do
  case $1 in
    -h | --help)
      printf '%s\n' "${help_message:-No help for $0.}"
      exit 0
      ;;
    --)
      shift
      break
      ;;
    --*) ;;
    *) break ;;
  esac
  _option=${1%%=*}
  _option_name=${_option#--}
  _option_name=${_option_name//-/_}
  _option_default=
  if [[ $_option_name != config ]]; then
    # Lower case only, so that no option can set PATH or IFS.
    [[ $_option_name =~ ^[[:lower:]][[:alnum:]_]*$ && -n ${!_option_name+set} ]] || _option_error "unknown option $_option"
    _option_default=${!_option_name}
  fi

  if [[ $1 == *=* ]]; then
    _option_value=${1#*=}
  elif [[ $_option_default =~ ^(true|false)$ && ${2---} == --* ]]; then
    _option_value=true
  elif (($# > 1)); then
    _option_value=$2
    shift
  else
    _option_error "$_option needs a value"
  fi
  shift

  if [[ $_option_default =~ ^(true|false)$ && ! $_option_value =~ ^(true|false)$ ]]; then
    _option_error "$_option takes true or false, not '$_option_value'"
  fi
  [[ $_option_name != cmd || -n $_option_value ]] || _option_error "--cmd is empty (is train_cmd set in cmd.sh?)"
  printf -v "$_option_name" %s "$_option_value"
done

unset _option _option_previous _option_name _option_default _option_value
unset -f _option_error
