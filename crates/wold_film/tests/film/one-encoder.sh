#!/bin/sh
# Linked to as ffmpeg-NAME or ffprobe-NAME, this is that program, but lists only the encoder NAME.
link=${0##*/}
case " $* " in
*" -encoders "*) echo " V..... ${link#*-}" ;;
*) exec "${link%%-*}" "$@" ;;
esac
