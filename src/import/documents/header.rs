//! Whether a table's first row names its columns. In doubt it does not, since a wrong name is an invented word.

use csv::StringRecord;

use crate::secrets;

/// A longer cell is data.
const MAX_NAME_BYTES: usize = 200;
const LABELS: &str = "name firstname lastname surname title id key value item field type kind category status state \
    description note notes comment comments date time year month amount price cost total quantity email phone address \
    city country company department role user username login account url site website link label tag tags text subject \
    author question answer term definition word meaning translation source target code group location owner product \
    task priority summary message";
/// Korean and Chinese put these at the end of a longer name.
const ENDINGS: &str = "이름 성명 제목 항목 내용 구분 분류 상태 설명 비고 메모 날짜 일자 금액 주소 번호 부서 아이디 사이트 질문 답변 \
    姓名 名称 标题 项目 内容 类型 类别 状态 说明 描述 备注 日期 金额 地址 电话 部门 城市 用户名 账号 网站 问题 答案";

/// `below` are some of the rows that follow.
pub(super) fn is_header(first: &StringRecord, below: &[StringRecord]) -> bool {
    let names: Vec<&str> = first.iter().map(str::trim).collect();
    // Joined files repeat their header.
    let cells = |column: usize| {
        let rows = below.iter().filter(move |row| *row != first);
        rows.filter_map(move |row| row.get(column)).map(str::trim).filter(|cell| !cell.is_empty())
    };
    let mostly = |column: usize, is: fn(&str) -> bool| {
        cells(column).filter(|cell| is(cell)).count() * 3 > cells(column).count() * 2
    };
    if !names.iter().all(|name| may_be_name(name)) || !secrets::find(&names.join(" | ")).is_empty() {
        return false;
    }
    if names.iter().skip(1).any(|name| secrets::is_column_name(name)) {
        return true;
    }
    let own = || {
        let filled = names.iter().copied().enumerate().filter(|(_, name)| !name.is_empty());
        filled.filter(|&(column, name)| cells(column).all(|cell| cell != name))
    };
    let labels = own().filter(|(_, name)| is_label(name)).count();
    let periods = own().filter(|&(column, name)| is_period(name) && !mostly(column, is_period)).count();
    let heads_data = own().any(|(column, name)| !is_data(name) && mostly(column, is_data));
    // A form has its labels down the side.
    let is_form = names.len() == 2 && is_label(names[0]) && mostly(0, is_label);
    labels >= 2 && labels * 3 >= names.len() || (heads_data || periods >= 2) && !is_form
}

fn is_label(cell: &str) -> bool {
    let is_known = |word: &str| LABELS.split(' ').any(|label| label.eq_ignore_ascii_case(word));
    let words: Vec<_> = cell.split([' ', '_', '-']).collect();
    words.len() <= 3
        && (words.last().is_some_and(|word| is_known(word))
            || ENDINGS.split(' ').any(|ending| cell.ends_with(ending))
            || secrets::is_column_name(cell))
}

/// A number, a sum, a date or an address.
fn is_data(cell: &str) -> bool {
    cell.chars().find(|c| c.is_alphanumeric()).is_some_and(|c| c.is_ascii_digit()) || is_address(cell)
}

fn is_address(cell: &str) -> bool {
    cell.contains('@') || cell.contains("://")
}

/// A year or a month, which may well name a column.
fn is_period(cell: &str) -> bool {
    matches!(cell.len(), 4 | 7) && (cell.starts_with("19") || cell.starts_with("20")) && !cell.contains('.')
}

/// Any other number or date, or an address, shows that the table has no header.
fn may_be_name(cell: &str) -> bool {
    let is_figure = cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    cell.len() <= MAX_NAME_BYTES && (is_period(cell) || !is_figure) && !is_address(cell)
}
