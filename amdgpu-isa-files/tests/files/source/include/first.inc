.ifndef GUARD
GUARD = 1
.include "inner/second.inc"
.macro from_include
.byte 7, SECOND
.endm
.endif
