AC_PREREQ([2.69])
AC_INIT([imctop], [1.3])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([.build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AC_PROG_SED

AC_CHECK_PROG([TIC], [tic], [tic])
AS_IF([test -z "$TIC"], [AC_MSG_ERROR([tic was not found. Install ncurses-bin, ncurses or ncurses-utils.])])

m4_ifndef([PKG_PROG_PKG_CONFIG],
	[m4_fatal([the macros of pkg-config were not found. Install pkg-config or pkgconf, and run autoreconf again.])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"],
	[AC_MSG_ERROR([pkg-config was not found, and it is needed to find the libraries. Install pkg-config or pkgconf.])])

# Only data/static-build asks for this, since it needs a libpci that distributions do not ship.
AC_ARG_VAR([STATIC_PROGRAM], ["yes" links imctop statically; see ./bootstrap static])
AS_IF([test "$STATIC_PROGRAM" = yes],
	[PKG_CONFIG="$PKG_CONFIG --static"
	 AC_DEFINE([STATIC_PROGRAM], [1], [imctop can load no shared library.])])
AM_CONDITIONAL([STATIC_PROGRAM], [test "$STATIC_PROGRAM" = yes])

PKG_CHECK_MODULES([LIBRARIES], [libpci json-c >= 0.13 ncursesw zlib])
AC_SEARCH_LIBS([log], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_ARG_WITH([libdw],
	[AS_HELP_STRING([--without-libdw], [leave the frames of --stacks unnamed])],
	[], [with_libdw=check])
AS_IF([test "$with_libdw" != no],
	[PKG_CHECK_MODULES([LIBDW], [libdw], [with_libdw=yes],
		[AS_IF([test "$with_libdw" = yes], [AC_MSG_ERROR([$LIBDW_PKG_ERRORS])])])])
AS_IF([test "$with_libdw" = yes],
	[AC_CHECK_LIB([iberty], [cplus_demangle],
		[LIBDW_LIBS="$LIBDW_LIBS -liberty"
		 AC_DEFINE([HAVE_LIBIBERTY], [1], [Names can be demangled.])],
		[AC_MSG_WARN([--stacks will leave the names of C++ and Rust functions mangled.
To have them readable, install libiberty-dev or binutils-devel.])])])
AM_CONDITIONAL([HAVE_LIBDW], [test "$with_libdw" = yes])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

# KEEP_IF_ACCEPTED(VARIABLE, FLAGS) appends each flag with which a program still links quietly.
AC_DEFUN([KEEP_IF_ACCEPTED], [
	for flag in m4_normalize([$2]); do
		saved_CFLAGS=$CFLAGS
		CFLAGS="$CFLAGS -Werror $flag"
		AC_MSG_CHECKING([whether $CC accepts $flag])
		AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string.h>]])],
			[$1="$$1 $flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
		CFLAGS=$saved_CFLAGS
	done
	AC_SUBST([$1])])

KEEP_IF_ACCEPTED([HARDENING_CFLAGS],
	[-D_FORTIFY_SOURCE=2 -fPIE -fstack-protector-strong -fstack-clash-protection
	 -fcf-protection -mbranch-protection=standard])
# In 32-bit code, SSE keeps doubles as exact as they are everywhere else.
AS_IF([$CC $CFLAGS -dM -E - </dev/null | grep -q __i386__],
	[HARDENING_CFLAGS="$HARDENING_CFLAGS -msse2 -mfpmath=sse"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
