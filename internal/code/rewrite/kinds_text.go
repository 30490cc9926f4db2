package rewrite

import "gotoll/internal/core/report"

func textKinds() []kind {
	return []kind{
		{name: report.EditPresizeSlice, write: presizeSlice},
		{name: report.EditPresizeMap, write: presizeMap},
		{name: report.EditPresizeBuffer, write: presizeBuffer},
		{name: report.EditStringBuilder, write: stringBuilder},
		{name: report.EditReserve, write: reserve, lastResort: true},
		{name: report.EditRegrow, write: regrow, lastResort: true},
		{name: report.EditStrconv, write: useStrconv},
		{name: report.EditAppendForm, write: appendForm},
		{name: report.EditModernize, write: modernizeLine},
	}
}
