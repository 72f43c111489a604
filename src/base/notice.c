#include "base/notice.h"

#include <stdarg.h>
#include <stdio.h>

void notice(const struct notice_sink *sink, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (sink->receive)
		sink->receive(sink->context, text);
}
