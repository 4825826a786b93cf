//! `roster` on exports that are shaped like those of form and ticket services.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::roster::{roster, users_in};
use crate::roster_workbooks::{saved, workbook};
use crate::support::{KEY_1, KEY_2, read};

#[test]
fn each_services_export_gives_the_same_users_as_csv_and_as_a_workbook() {
    let expected = json!({
        "Üser 01": {"publicKey": KEY_1, "email": "a@example.org"},
        "User 02": {"publicKey": KEY_2, "email": "b@example.org"},
    });
    for sheet in [
        // Google Forms, from the form and from its sheet
        "Timestamp,Username,Your name,SSH public key\nt,a@example.org,Üser 01,K1\nt,b@example.org,User 02,K2",
        "Timestamp,Email Address,First and last name,SSH public key\nt,a@example.org,Üser 01,K1\nt,b@example.org,User 02,K2",
        // Microsoft Forms, signed in and not
        "ID,Start time,Email,Name,Last modified time,SSH public key\n1,t,a@example.org,Üser 01,,K1\n2,t,b@example.org,User 02,,K2",
        "ID,Email,Name,Name2,Email2,SSH public key\n1,anonymous,,Üser 01,a@example.org,K1\n2,anonymous,,User 02,b@example.org,K2",
        // Eventbrite
        "Order #,Buyer First Name,Buyer Last Name,Buyer Email,First Name,Last Name,Email,Attendee #,Attendee Status,SSH public key\n\
         9,X,Y,x@example.org,Üser 01,,a@example.org,101,Attending,K1\n9,X,Y,x@example.org,,User 02,b@example.org,102,Attending,K2",
    ] {
        let from_workbook = saved(workbook(&[("Sheet1", sheet)])).run("roster in.XLSX");
        for output in [roster(sheet, ""), from_workbook] {
            assert_eq!(users_in(&output.clean()), expected, "{sheet}");
        }
    }
}

#[test]
fn nobody_is_named_by_ticket_number_unless_that_is_asked_for() {
    let sheet = read("tests/cli/fixtures/ticket-numbers.csv");
    let names = |output| Vec::from_iter(users_in(&output).as_object().unwrap().keys().cloned());
    assert_eq!(names(roster(&sheet, "").clean()), ["User 01", "User 02"]);
    let by_ticket =
        saved(workbook(&[("a", &sheet)])).run("roster in.XLSX --id-column 'Attendee #'");
    assert_eq!(names(by_ticket.clean()), ["1234567001", "1234567002"]);
}

#[test]
fn names_that_may_be_tickets_are_warned_of() {
    roster("Attendee,Team,Key\nTicket-1,a,K1", "")
        .says(0, &["warning: in.csv: users are named by column A"]);
}
