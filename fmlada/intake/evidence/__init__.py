"""What each column is for, judged by its contents. A heading is only a hint, and what stays unclear is asked."""
