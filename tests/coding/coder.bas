' A coder in LibreOffice: fill in three rows, sort the list backwards, filter it, and save it in three formats.
Sub Code(folder)
    book = StarDesktop.loadComponentFromURL(folder & "/batch.xlsx", "_blank", 0, Array(Setting("Hidden", True)))
    sheet = book.Sheets.getByName("coding")
    Mark(sheet, 1, "Relevant", "x")
    Mark(sheet, 1, "tone (choose one)", "007")
    Mark(sheet, 2, "none", "x")
    Mark(sheet, 3, "code: text", "X")
    Mark(sheet, 3, "note", "unsure")

    rows = sheet.createCursor()
    rows.gotoStartOfUsedArea(False)
    rows.gotoEndOfUsedArea(True)
    Dim order(0) As New com.sun.star.table.TableSortField
    order(0).IsAscending = False
    rows.sort(Array(Setting("SortFields", order()), Setting("ContainsHeader", True)))

    Dim shown(0) As New com.sun.star.sheet.TableFilterField
    shown(0).Field = ColumnOf(sheet, "Relevant")
    shown(0).Operator = com.sun.star.sheet.FilterOperator.NOT_EMPTY
    wanted = rows.createFilterDescriptor(True)
    wanted.ContainsHeader = True
    wanted.setFilterFields(shown())
    rows.filter(wanted)

    book.storeToURL(folder & "/coded.xlsx", Array(Setting("FilterName", "Calc MS Excel 2007 XML")))
    book.storeToURL(folder & "/coded.ods", Array(Setting("FilterName", "calc8")))
    book.storeToURL(folder & "/coded.csv", Array(Setting("FilterName", "Text - txt - csv (StarCalc)")))
    book.close(True)
End Sub

Sub Mark(sheet, row, header, answer)
    sheet.getCellByPosition(ColumnOf(sheet, header), row).FormulaLocal = answer
End Sub

Function ColumnOf(sheet, header)
    For column = 0 To 30
        If sheet.getCellByPosition(column, 0).String = header Then ColumnOf = column
    Next
End Function

Function Setting(key, value)
    Dim made As New com.sun.star.beans.PropertyValue
    made.Name = key
    made.Value = value
    Setting = made
End Function
