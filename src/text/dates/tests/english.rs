pub(super) const PHRASES: &str = "
    what did I say [yesterday]? = 06-11; [the day before yesterday] = 06-10; [tomorrow] = 06-13
    [this morning] = 06-12 04:00..06-12 12:00; [last night] = 06-11 18:00..06-12 06:00
    [yesterday afternoon] = 06-11 12:00..06-11 18:00; [two hours ago] = 06-12 12:00..06-12 14:00
    [last Tuesday] = 06-11; [on Friday] = 06-07; [this Friday] = 06-14; [next Monday] = 06-17
    [this past Sunday] = 06-09; [Tuesday of last week] = 06-04; [last week on Thursday] = 06-06
    [last weekend] = 06-08..06-09; [over the weekend] = 06-08..06-09; [two weekends ago] = 06-01..06-02
    [three days ago] = 06-09; [a couple of days ago] = 06-09..06-10; [twenty-one days ago] = 05-22
    [about three weeks ago] = 05-19..05-25; [two months ago] = 04-01..04-30; [a year ago] = 2023-01-01..2023-12-31
    [last week] = 06-03..06-09; [this month] = 06-01..06-30; [the week before last] = 05-27..06-02
    [over the last two weeks] = 05-29..06-12; [in the past month] = 05-12..06-12; [earlier today] = 06-12
    [earlier this week] = 06-10..06-12; [the other day] = 06-05..06-11; [in two weeks] = 06-23..06-29
    [in March] = 03-01..03-31; [in october] = 2023-10-01..2023-10-31; [May 2022] = 2022-05-01..2022-05-31
    [last June] = 2023-06-01..2023-06-30; [in March of last year] = 2023-03-01..2023-03-31
    [on May 8th] = 05-08; [8 May, 2023] = 2023-05-08; [the 8th of May] = 05-08; [May eighth] = 05-08
    [May twenty-fifth] = 05-25; [Sept. 3, 2021] = 2021-09-03; [October 13,2023] = 2023-10-13; [on the 8th]? = 06-08
    [2023-05-08] = 2023-05-08; [2023/05/08] = 2023-05-08; [Monday, May 8, 2023] = 2023-05-08; [Feb 29] = 02-29
    [in early May] = 05-01..05-10; [mid-March] = 03-11..03-20; [at the end of last month] = 05-21..05-31
    [the first week of May] = 05-01..05-07; [the last week of May 2023] = 2023-05-25..2023-05-31
    [the second weekend of May] = 05-11..05-12; [the first Monday in May] = 05-06; [the week of May 8] = 05-06..05-12
    [last summer] = 2023-06-01..2023-08-31; [in the fall] = 2023-09-01..2023-11-30; [in Q1] = 01-01..03-31
    [summer of 2022] = 2022-06-01..2022-08-31; [the third quarter of 2023] = 2023-07-01..2023-09-30
    [the first half of 2023] = 2023-01-01..2023-06-30; [in 2022] = 2022-01-01..2022-12-31
    [between June 3 and 10] = 06-03..06-10; [June 3-10, 2023] = 2023-06-03..2023-06-10; [3-10 June] = 06-03..06-10
    [from June 10 to June 20] = 06-10..06-20; [from Dec 28 to Jan 3] = 2023-12-28..01-03
    [between August 11 and August 15 2023] = 2023-08-11..2023-08-15; [from Monday to Wednesday] = 06-10..06-12
    [from March to May 2022] = 2022-03-01..2022-05-31; [between 2020 and 2021] = 2020-01-01..2021-12-31
    [since March] = 03-01..06-12; [after May 8] = 05-09..06-12; [before 2023] = 1900-01-01..2022-12-31
    [the week before 9 June 2023] = 2023-06-02..2023-06-08; [the Friday before 9 June 2023] = 2023-06-02
    [the weekend before 9 June 2023] = 2023-06-03..2023-06-04; [two days after May 8] = 05-10
    [on Christmas Eve] = 2023-12-24; [last Halloween] = 2023-10-31; [in the month of May] = 05-01..05-31
    at the beach [in 2023] = 2023-01-01..2023-12-31; [half a year ago] = 2023-12-01..2023-12-31
    [two Fridays ago] = 05-31; [a week ago today] = 06-05; [a week ago on Tuesday] = 06-04
    [last year in March] = 2023-03-01..2023-03-31; [the summer before last] = 2022-06-01..2022-08-31
    [on 25/12/2023] = 2023-12-25; [the past week or two] = 05-29..06-12; [in recent weeks] = 05-08..06-12
    [this time last year] = 2023-06-01..2023-06-30; [the last calendar month] = 05-01..05-31
    [our last conversation] = ChatsAgo(1); [last time we talked] = ChatsAgo(1); [three sessions ago] = ChatsAgo(3)
    [the conversation before last] = ChatsAgo(2); [in our third discussion] = NthChat(3); [session 3] = NthChat(3)
    [sessions 2 through 4] = ChatRange(2, 4); [our first three chats] = ChatRange(1, 3)
";

pub(super) const NOT_TIMES: &str = "
    you may first want to march on; this may help; 5 may be enough; what did June say; a gift from April
    in May's room; I sat in the sun; prices fall; in Spring Boot; my last name; for three days; how many days ago
    every Monday; on Mondays; every other Friday;
    version 2023.1.2; in 2000 ms; port 2022; in 2048 tokens; it costs $2020; on the 8th floor
    at the last minute; the next day; the last week of term; when was the last time I ran; it ran in 5 minutes
    01/02/2024; after the fall of Rome; date.today(); good morning; the first may be wrong; the last session cookie
";
