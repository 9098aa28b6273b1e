"""The exceptions."""


class IntakeError(ValueError):
    """Files or roles that cannot make a study. The message is one line, with the cause and the fix."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.split()))


class QuestionError(IntakeError):
    """The files can be read in more than one way, and only the user can say which is right.

    `build` raises these and `propose_roles` does not, so a page still has roles to show in its controls.
    """

    def __init__(self, question: str, role: str, option: str) -> None:
        super().__init__(f"{question} Answer with {option}.")
        self.question = " ".join(question.split())  # The cause and the choice, in words that suit a page too.
        self.role = role  # The field of `Roles` that answers it.
        self.option = option  # The same on the command line.

    def __reduce__(self) -> tuple[type, tuple[str, str, str]]:
        return type(self), (self.question, self.role, self.option)
