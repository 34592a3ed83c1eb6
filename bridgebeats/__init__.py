"""What is this music, and where is it on every service?"""
