"""The methods, as operations on tables. Nothing here touches a file, prints or exits."""
